import os
import secrets

SECRET_KEY = secrets.token_hex(32)
INSTALLED_APPS = ["orders"]
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["SHOP_DATABASE"]}}
