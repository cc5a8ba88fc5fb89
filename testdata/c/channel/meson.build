project('channel', 'cpp')

channel = library('channel', 'src/channel.cpp')
test('channel', executable('test_channel', 'tests/test_channel.cpp', include_directories: 'src', link_with: channel))
