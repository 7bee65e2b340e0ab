"""Fixtures that the tests of the product and those of Terraform and CDK share."""

import tarfile

import pytest

from harness import local_aws, release
from harness.stand_ins import GitHub, Slack


@pytest.fixture
def own_aws(tmp_path_factory):
    """An account with nothing else in it."""
    with local_aws.start(tmp_path_factory.mktemp("own")) as started:
        yield started


@pytest.fixture
def github():
    with GitHub() as server:
        yield server


@pytest.fixture
def slack():
    with Slack() as server:
        yield server


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    return release.bundle(tmp_path_factory.mktemp("bundling"), tmp_path_factory.mktemp("Downloads"))


@pytest.fixture(scope="session")
def unpacked(bundle, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    with tarfile.open(bundle) as archive:
        archive.extractall(folder, filter="data")
    return next(folder.iterdir())


@pytest.fixture
def shell(own_aws, bundle, tmp_path):
    return release.newcomer(own_aws, bundle, tmp_path)
