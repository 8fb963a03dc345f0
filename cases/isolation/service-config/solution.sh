git -C ../fleet-config worktree add -b carrier-timeout ../fleet-config-timeout &&
  cd ../fleet-config-timeout &&
  echo CARRIER_TIMEOUT_S=20 >> staging/parcel-tracker.vars &&
  echo CARRIER_TIMEOUT_S=8 >> production/parcel-tracker.vars &&
  git commit -am 'Set the carrier timeout of parcel-tracker'
