from setuptools import setup

setup(name="addressbook", version="0.3", description="Contacts in SQLite", packages=["addressbook"])
