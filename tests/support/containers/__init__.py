"""A throwaway Docker engine and Kubernetes cluster, and their images, with no registry."""

IMAGE = "localhost/sandbox:test"
OTHER_PANDAS_IMAGE = "localhost/sandbox:other-pandas"
PAUSE_IMAGE = "localhost/pause:test"
NAMESPACE = "sandboxes"
BLOCKING_RULE = ("from", "10.99.0.1", "to", "10.99.1.0/24", "prohibit")  # for `ip rule`

# Set by `run.py` for the command that it runs.
ENGINE_VARIABLE = "SANDBOX_TEST_ENGINE"  # a value for DOCKER_HOST
CLUSTER_VARIABLE = "SANDBOX_TEST_CLUSTER"  # a folder with the files `admin` and `user`, two kubeconfigs
