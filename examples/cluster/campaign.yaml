# ray submit cluster.yaml submit.py -- examples/cluster/campaign.yaml
driver: reference
budget: 1000000
workers: 32                # the autoscaler starts nodes for them
search: {window: 16384}    # docs/clusters.md says how to choose it
out: ../../runs/million    # on the head; or s3://BUCKET/million
