from edge.config.loading import load_config
from edge.config.signing import load_key, public_key
from tests.support.command import command  # noqa: F401


def test_init_writes_a_config_that_trusts_its_key_and_overwrites_nothing(command, tmp_path):  # noqa: F811
    first, second = tmp_path / "a.yaml", tmp_path / "b.yaml"
    source = "rtsp://u:p #1@cam/live"
    assert command("init", first, "--camera", "no", "--node", "null", "--source", source)[0] == 0
    config = load_config(first)
    assert (config.node, config.cameras["no"].read_password()) == ("null", "p #1")
    assert config.updates.trusted_keys == [public_key(load_key(config.updates.signing_key_file))]
    assert (tmp_path / "signing.key").stat().st_mode & 0o077 == 0

    assert command("init", second)[0] == 0
    assert load_config(second).updates == config.updates
    status, _, errors = command("init", first)
    assert status == 2 and "exists" in errors and load_config(first) == config
