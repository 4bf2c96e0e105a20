# `deerflow-nb sandbox build` fills in the notebook's own versions of Python and of these packages.
ARG BASE=python:3.12-slim
FROM ${BASE}
ARG PACKAGES="chardet cloudpickle ipython jinja2 markdown-it-py matplotlib nbformat numpy pandas psutil pyarrow pypdfium2 python-pptx tabulate xxhash"
USER 0
RUN python3 -m pip install --no-cache-dir --disable-pip-version-check --root-user-action ignore ${PACKAGES}
# The root is read-only later, so whatever is not compiled or listed now would be at every start.
RUN python3 -m compileall -q -x '/(tests?|lib2to3)/' "$(python3 -c 'import os; print(os.path.dirname(os.__file__))')" >/dev/null; \
    MPLCONFIGDIR=/opt/matplotlib python3 -c "import matplotlib.font_manager" && chmod -R a+rX /opt/matplotlib
USER 65532:65532
