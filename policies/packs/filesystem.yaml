# The reference server for files: @modelcontextprotocol/server-filesystem. It keeps to the folders that it is given.
# The policy sees neither those nor where a link in them leads, so a change needs approval even in the workspace. If
# they are all the agent's own, override `write` to `local`.
server: ["*filesystem*"]
actions:
  - id: read
    class: read
    match:
      tool: [read_file, read_text_file, read_media_file, read_multiple_files, list_directory,
             list_directory_with_sizes, directory_tree, search_files, get_file_info, list_allowed_directories]
    examples: {match: [{tool: read_file}]}

  - id: folder
    class: local
    match: {tool: create_directory}
    examples: {match: [{tool: create_directory}]}

  - id: write
    class: irreversible
    match: {tool: [write_file, edit_file, move_file]}
    examples: {match: [{tool: write_file}]}

  # Keys, and the places where programs keep their sign-ins and what they run. A path with `..` may be any of them.
  - id: hidden
    class: config
    match:
      tool: [read_file, read_text_file, read_media_file, write_file, edit_file]
      args:
        path: &hidden
          regex: "(.*/)?(\\.[^/].*|[^/]*\\.(env|pem|key|p12|pfx|jks|kdbx)|id_[a-z0-9]+|(credentials|client_secret)[^/]*\
            |tokens?\\.json|Library/.*)(/\\.?)*|(\\.?/)*(dev|etc|proc|(var/+)?run)/.*"
    examples:
      match: [{tool: read_file, args: {path: /home/agent/.ssh/config}}]
      no_match: [{tool: read_file, args: {path: ./notes/a.md}}]

  - id: hidden-several
    class: config
    match: {tool: read_multiple_files, args: {paths: *hidden}}
    examples: {match: [{tool: read_multiple_files, args: {paths: [a.md, .env]}}]}

  - id: hidden-source
    class: config
    match: {tool: move_file, args: {source: *hidden}}
    examples: {match: [{tool: move_file, args: {source: .env, destination: a.md}}]}

  - id: hidden-destination
    class: config
    match: {tool: move_file, args: {destination: *hidden}}
    examples: {match: [{tool: move_file, args: {source: a.md, destination: .git/config}}]}
