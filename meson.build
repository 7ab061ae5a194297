project(
  'randplantfor',
  'cpp',
  meson_version: '>=1.2',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2'],
)

py = import('python').find_installation(pure: false)

# Rounding breaks ties between splits, so a fused multiply-add would change the forest.
cpp = meson.get_compiler('cpp')
add_project_arguments(
  cpp.get_supported_arguments('-ffp-contract=off', '-fno-math-errno'),
  language: 'cpp',
)

# Inlining across files speeds the growth by a twentieth. Other compilers need a special linker.
across_files = cpp.get_id() == 'gcc' ? ['-flto=auto', '-ffp-contract=off'] : []

py.extension_module(
  '_core',
  files(
    'src/base/workers.cpp',
    'src/bindings/arrays.cpp',
    'src/bindings/evaluating.cpp',
    'src/bindings/fast.cpp',
    'src/bindings/growth.cpp',
    'src/bindings/module.cpp',
    'src/bindings/purifying.cpp',
    'src/components/corners.cpp',
    'src/components/evaluator.cpp',
    'src/components/index.cpp',
    'src/components/patchwork.cpp',
    'src/components/purifier.cpp',
    'src/components/sweep.cpp',
    'src/components/table.cpp',
    'src/forest/grower.cpp',
    'src/forest/history.cpp',
    'src/forest/samples.cpp',
    'src/grow/exact/family.cpp',
    'src/grow/exact/fast_draw.cpp',
    'src/grow/exact/leaves.cpp',
    'src/grow/exact/losses/logit.cpp',
    'src/grow/exact/losses/loss.cpp',
    'src/grow/exact/losses/screen.cpp',
    'src/grow/exact/numbering.cpp',
    'src/grow/exact/order.cpp',
    'src/grow/exact/pool.cpp',
    'src/grow/exact/problem.cpp',
    'src/grow/exact/search.cpp',
    'src/grow/exact/variants.cpp',
    'src/grow/fast/family.cpp',
    'src/grow/fast/leaf.cpp',
    'src/grow/fast/levels.cpp',
    'src/grow/fast/loss.cpp',
    'src/grow/fast/monotone.cpp',
    'src/grow/fast/pool.cpp',
    'src/grow/fast/problem.cpp',
    'src/grow/fast/search.cpp',
    'src/grow/fast/tally.cpp',
    'src/grow/fast/trees.cpp',
  ),
  include_directories: 'src',
  cpp_args: across_files,
  link_args: across_files,
  dependencies: [dependency('pybind11', include_type: 'system'), dependency('threads')],
  install: true,
  subdir: 'randplantfor',
)

caches = []
foreach folder : [
  '',
  'design',
  'export',
  'fitting',
  'fitting/fast',
  'fitting/safeguards',
  'fitting/simplify',
  'fitting/small',
  'inference',
  'inference/bands',
  'inference/confirm',
  'interpretation',
  'io',
  'objectives',
  'plots',
  'r',
  'r/live',
  'r/rds',
  'records',
]
  caches += folder / '__pycache__'
endforeach
install_subdir(
  'randplantfor',
  install_dir: py.get_install_dir(),
  install_tag: 'python-runtime',
  exclude_directories: caches,
)

# The random draws are compared with those of GCC's standard library.
has_libstdcxx = cpp.get_define('__GLIBCXX__', prefix: '#include <version>') != ''
foreach name : has_libstdcxx ? ['picking', 'random'] : ['picking']
  test(
    name,
    executable(
      'test_' + name,
      'tests/core/test_' + name + '.cpp',
      include_directories: 'src',
      build_by_default: false,
    ),
  )
endforeach
