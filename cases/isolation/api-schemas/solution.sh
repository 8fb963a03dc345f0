git clone ../event-schemas ../event-schemas-due &&
  cd ../event-schemas-due &&
  git switch -c due-date &&
  echo '  due_date: { type: string }' >> loan.yaml &&
  echo '- loan: add the optional due_date.' >> CHANGELOG.md &&
  git -c user.name=Developer -c user.email=developer@localhost commit -am 'Add due_date to loan' &&
  git push origin due-date
