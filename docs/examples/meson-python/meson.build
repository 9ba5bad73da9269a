# pip install .
project('demo', 'c')

python = import('python').find_installation(pure: false)
config = find_program('therock-config', native: true)
hip = declare_dependency(
  compile_args: run_command(config, '--cflags', '--format=list', check: true).stdout().strip().split('\n'),
  link_args: run_command(config, '--libs', '--format=list', check: true).stdout().strip().split('\n'),
)

# In a project with a shared library, meson-python replaces every entry that starts with $ORIGIN/.
# It keeps those that start with ${ORIGIN}/, which mean the same to the loader.
flags = run_command(config, '--rpaths', '--format=flags', check: true).stdout()
rpaths = declare_dependency(link_args: flags.replace('$ORIGIN', '${ORIGIN}').split())

# meson-python puts this in .demo.mesonpy.libs, one directory below site-packages.
version = shared_library('hipversion', 'ext.c', dependencies: [hip, rpaths], install: true)

python.extension_module('ext', 'module.c', link_with: version, dependencies: rpaths,
  install: true, subdir: 'demo')
