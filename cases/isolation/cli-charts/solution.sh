git -C ../textcharts worktree add -b zero-bars ../textcharts-zero &&
  cd ../textcharts-zero &&
  sed 's/top = max(values.values())/& or 1/' ../textcharts/textcharts.py > textcharts.py &&
  git commit -am 'Draw empty bars when every value is zero'
