import pytest
lazy from minent_missing_dependency.submodule import missing_function

from minent.utils.extras import require_extra


def test_failed_lazy_import_error_names_install_command():
    message = r"needs minent_missing_dependency.*pip install 'minent\[plot\]'"
    with pytest.raises(ModuleNotFoundError, match=message), require_extra("plot"):
        missing_function()
