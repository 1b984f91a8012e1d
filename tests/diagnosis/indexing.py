from gateway.diagnosis.provenance.index.sqlite import FileIndex


def indexed(gateway):
    """Does the indexer's work, so that a test's searches need not read again what earlier tests logged."""
    FileIndex(gateway.home).catch_up()
    return gateway
