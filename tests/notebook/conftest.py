import pytest
from support.kernel import Kernel

SALES = "import pandas as pd\nsales = pd.DataFrame({'region': list('nsew') * 5, 'revenue': range(20)})"


@pytest.fixture
def kernel(model, project):
    started = Kernel(project, "analysis.ipynb")
    started.run(SALES, "data")
    yield started
    started.close()
