from tests.rigs.helpers import batch, terrain  # noqa: F401
