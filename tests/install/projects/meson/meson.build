project('user', 'c', default_options: ['optimization=1'])
add_project_arguments('-DTRACY_ENABLE', language: 'c')

executable('shared', 'pipeline.c', dependencies: dependency('tracy-opencl'))
executable('static', 'pipeline.c', dependencies: dependency('tracy-opencl', static: true))
