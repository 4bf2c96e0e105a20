"""`sandbox`: the image for containers, and the manifests for a cluster."""

from typing import Any

from deerflow_nb.cli.parsing import Parser
from deerflow_nb.cli.surface import Surface
from deerflow_nb.errors import UsageError


def sandbox_arguments(parser: Parser) -> None:
    parser.add_argument("action", choices=("build", "dockerfile", "manifests"))
    parser.add_argument("--tag", metavar="IMAGE", help="build: the image's name, if not that in the settings")
    about = "build, dockerfile: another package; repeatable"
    parser.add_argument("--with", dest="extra", action="append", default=[], metavar="PACKAGE", help=about)
    parser.add_argument("--base", metavar="IMAGE", help="build, dockerfile: an image with Python and pip")
    parser.add_argument("--namespace", help="manifests: where the pods run")
    about = "manifests: the account of the notebook's own pod"
    parser.add_argument("--service-account", default="default", metavar="[NAMESPACE:]NAME", help=about)


def sandbox(surface: Surface, options: Any) -> None:
    """Build the image for containers, or print its Dockerfile or a cluster's manifests."""
    from deerflow_nb.sandbox.containers import image, manifests

    if options.action == "dockerfile":
        return print(image.dockerfile(options.extra, options.base), end="")
    config = surface.client.config
    config.require_approval()
    settings = config.settings.sandbox
    if options.action == "manifests":
        if not (namespace := options.namespace or settings.kubernetes.namespace):
            raise UsageError("Name a namespace that is for sandboxes alone, with --namespace.")
        return print(manifests.manifests(namespace, options.service_account), end="")
    used = settings.image or image.default_image()
    tag = options.tag or used
    for line in image.build(tag, image.dockerfile(options.extra, options.base)):
        print(line, flush=True)
    print(f"Built {tag}." + f" To use it, set `sandbox: {{image: {tag}}}` in deerflow.yaml." * (tag != used))
