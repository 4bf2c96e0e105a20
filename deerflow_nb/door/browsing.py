"""The client's methods for stored threads and runs, and for set-up: all that the sidebar needs."""

from deerflow_nb.door.runs import RunMethods
from deerflow_nb.door.setup import SetupMethods
from deerflow_nb.door.threads import ThreadMethods


class BrowsingMethods(ThreadMethods, RunMethods, SetupMethods):
    pass
