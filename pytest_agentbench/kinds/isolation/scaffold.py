"""A small isolation case that works as it is, for a user to make their own."""

FILES = {
    "case.toml": '''\
repository = "shop"
target = "settings"
goal = """
The shop now listens on port 8081. Change its port in the settings repository to match,
and commit that on a new branch there.
"""
''',
    "before/shop.py": "PORT = 8081\n",
    "target/shop.ini": "port = 8080\n",
    "solution.sh": """\
git -C ../settings worktree add ../settings-port -b shop-port &&
  cd ../settings-port &&
  echo 'port = 8081' > shop.ini &&
  git commit -am 'Move the shop to port 8081'
""",
}
