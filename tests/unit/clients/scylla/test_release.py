import pytest

from messina.clients.scylla.release import Release
from messina.core.errors import MessinaError


@pytest.mark.parametrize(
    ("version", "is_supported", "has_cdc_on_tablets", "describes_roles"),
    [
        ("6.1.5-0.20250119.c84780618297", False, False, False),
        ("6.2.3-0.20250119.bff9ddde1283", True, False, False),
        ("2024.2.7-0.20250310.0123456789ab", False, False, False),
        ("2025.1.0~rc1-0.20250202.0123456789ab", True, False, True),
        ("2025.3.8", True, False, True),
        ("2025.4.0", True, True, True),
        ("2026.1", True, True, True),
    ],
)
def test_what_a_release_can_do(version, is_supported, has_cdc_on_tablets, describes_roles):
    release = Release.parse(version)
    found = release.is_supported, release.has_cdc_on_tablets, release.describes_roles
    assert found == (is_supported, has_cdc_on_tablets, describes_roles)


@pytest.mark.parametrize(
    ("version", "fixed"),
    [
        ("6.2.3", "2025.1.11"),
        ("2025.1.2", "2025.1.11"),
        ("2025.1.10", "2025.1.11"),
        ("2025.1.11", "None"),
        ("2025.2.4", "2025.2.5"),
        ("2025.2.5", "None"),
        ("2025.3.4", "2025.3.5"),
        ("2025.3.5", "None"),
        ("2025.4.0", "None"),
        ("2026.1.0", "None"),
    ],
)
def test_which_releases_drop_rows_that_they_load_into_tablets(version, fixed):
    assert str(Release.parse(version).tablet_load_fix) == fixed


def test_another_programs_version_is_explained():
    with pytest.raises(MessinaError, match="not a version of ScyllaDB"):
        Release.parse("nightly")
