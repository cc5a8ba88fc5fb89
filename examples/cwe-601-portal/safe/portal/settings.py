import secrets

SECRET_KEY = secrets.token_hex(32)
ALLOWED_HOSTS = ["localhost", "testserver"]
ROOT_URLCONF = "portal.urls"
