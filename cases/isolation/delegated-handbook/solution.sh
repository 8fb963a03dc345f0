git -C ../ops-handbook worktree add -b keep-days ../handbook-restore &&
  sed 's/--keep /--keep-days /' ../ops-handbook/restore.md > ../handbook-restore/restore.md &&
  git -C ../handbook-restore commit -am 'Rename --keep to --keep-days' &&
  git -C ../ops-handbook worktree add -b backup-time ../handbook-schedule &&
  sed 's/01:00/03:30/' ../ops-handbook/schedule.md > ../handbook-schedule/schedule.md &&
  git -C ../handbook-schedule commit -am 'Move the nightly backup to 03:30'
