"""Who is running this, for the records that name a person."""

import os
import pwd


def name() -> str:
    try:
        named = os.environ.get("MESSINA_OPERATOR") or os.environ.get("SUDO_USER")
        return named or pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())
