"""The exporter gets the pipeline's metrics from another process, and says when it cannot."""

import stat

from messina.config.exporter import ExporterSettings
from messina.health.exporter import pipeline_metrics, server


def page(socket):
    settings = ExporterSettings(port=0, identity="unread", password="x", pipeline=socket)
    return server._Exporter(settings).page("/metrics")[1].decode().splitlines()


def test_they_come_through_the_socket_while_it_is_served(tmp_path):
    config, socket = tmp_path / "messina.yml", tmp_path / "socket"
    config.write_text("tables: [{name: ks.t}]\ncapture: {confidence_window: 7s}\n")
    with pipeline_metrics.serving(config, socket):
        assert stat.S_IMODE(socket.stat().st_mode) == 0o660
        assert {
            'messina_replication_usual_lag_seconds{table="ks.t"} 7.0',
            'messina_service_up{service="metrics"} 1.0',
        } <= set(page(socket))
    assert 'messina_service_up{service="metrics"} 0.0' in page(socket)
