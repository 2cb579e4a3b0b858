"""What keeps Snowflake's connector from contacting any host but Firn. By default it probes cloud metadata addresses."""

import os
from importlib import metadata
from typing import Any


def connector_version() -> int:
    """The installed connector's major version, or 0 if there is none."""
    installed = metadata.distributions(name="snowflake-connector-python")
    return next((int(each.version.partition(".")[0]) for each in installed), 0)


def connector_options() -> dict[str, Any]:
    """The options for the installed connector. Version 5 warns of those that only version 4 takes."""
    common = {"protocol": "http", "login_timeout": 20}
    if connector_version() >= 5:
        # This is the connector's default, but it warns unless it is given.
        return {**common, "enable_server_session_keep_alive_auto_detection": True}
    return {**common, "disable_ocsp_checks": True, "platform_detection_timeout_seconds": 0.0}


def stop_metadata_probes() -> None:
    """No option stops the probes of version 5. It reads this variable when a process makes its first connection."""
    os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] = "true"


def set_environment() -> None:
    stop_metadata_probes()
    os.environ.update(
        SNOWFLAKE_DISABLE_MINICORE="true",
        SF_OCSP_RESPONSE_CACHE_SERVER_ENABLED="false",
        SF_TELEMETRY_DISABLE_CONNECTION_SHAPE="true",
        AWS_EC2_METADATA_DISABLED="true",
    )
    # Where both are set, the one in lower case counts.
    name = "no_proxy" if "no_proxy" in os.environ else "NO_PROXY"
    hosts = [host for host in os.environ.get(name, "").split(",") if host]
    if not {"127.0.0.1", "*"} & set(hosts):
        os.environ[name] = ",".join([*hosts, "127.0.0.1"])
