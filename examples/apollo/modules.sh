#!/bin/bash
# Runs inside the container: routing, prediction, planning and the bridge. It ends when any of them does.
source /apollo/cyber/setup.bash
export GLOG_logtostderr=1 GLOG_minloglevel=1 GLOG_colorlogtostderr=0

mainboard -d modules/prediction/dag/prediction.dag &
if [ -d modules/external_command ]; then # Apollo 9 and later
    mainboard -d modules/external_command/process_component/dag/external_command_process.dag \
        -d modules/planning/planning_component/dag/planning.dag &
    mainboard -d modules/external_command/old_routing_adapter/dag/old_routing_adapter.dag &
else
    mainboard -d modules/routing/dag/routing.dag &
    mainboard -d modules/planning/dag/planning.dag &
fi
bazel-bin/modules/contrib/cyber_bridge/cyber_bridge &

wait -n
echo "a module has ended, with status $?"
exit 1
