"""The certificates that a lab's servers present."""

import ssl

from cryptography import x509

from messina_lab import state

_PORTS = {"scylla": 9042, "kafka": 9092, "schema_registry": 8443, "kafka_connect": 8083}


def served_certificates(lab):
    layout = state.load(lab.name)
    places = [(host, port) for group, port in _PORTS.items() for host in layout.addresses(group)]
    texts = (ssl.get_server_certificate(place, timeout=30) for place in places)
    return {x509.load_pem_x509_certificate(text.encode()) for text in texts}
