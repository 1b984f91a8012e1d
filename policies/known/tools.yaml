# The arguments of the harnesses' built-in tools.
tools:
  # Claude Code. Codex gives its hooks the name Bash too.
  Bash:
    args: {command: line, workdir: folder, description: incidental, justification: incidental, timeout: incidental}
    examples: [{args: {command: git push, description: Publish}, runs: [git push]}]
  Monitor: {args: {command: line, description: incidental}}
  Read, NotebookRead: {args: {file_path: read, notebook_path: read}}
  Write, Edit, MultiEdit:
    args: {file_path: write}
    examples: [{args: {file_path: a, content: /etc/hosts}, writes: a}]
  NotebookEdit: {args: {notebook_path: write}}
  Glob: {args: {path: list, pattern: filter}}
  LS: {args: {path: list}}
  Grep:
    args: {path: search, glob: filter}
    examples: [{args: {pattern: /etc/hosts, path: src}, reads: src/**}]
  WebFetch:
    args: {url: url, prompt: incidental}
    examples: [{args: {url: "https://A.example/b"}, hosts: a.example}]
  Agent, Task: {args: {description: incidental}}

  # Codex
  shell, local_shell, shell_command, container.exec:
    args: {command: line, workdir: folder, justification: incidental, timeout_ms: incidental, prefix_rule: incidental}
    examples: [{args: {command: [bash, -lc, rm a], workdir: b}, writes: b/a}]
  exec_command:
    args:
      cmd: line
      shell: shell
      workdir: folder
      justification: incidental
      prefix_rule: incidental
      yield_time_ms: incidental
      max_output_tokens: incidental
  write_stdin:
    args: {chars: keys, yield_time_ms: incidental, max_output_tokens: incidental}
    examples: [{args: {chars: ""}}, {args: {chars: "y\n"}, opaque: true}]
  apply_patch:
    args: {command: patch, input: patch, patch: patch}
    examples: [{args: {command: "*** Add File: a\n+x\n*** Update File: b\n*** Move to: c"}, writes: a b c}]
  view_image: {args: {path: read, paths: read}}
  list_dir: {args: {dir_path: list}}
  grep_files: {args: {path: search, include: filter}}

  # Gemini CLI
  run_shell_command:
    args: {command: line, dir_path: folder, directory: folder, description: incidental}
    examples: [{args: {command: rm a, dir_path: b}, writes: b/a}]
  read_file: {args: {file_path: read, absolute_path: read, path: read}}
  read_many_files: {args: {include: search, paths: search}}
  write_file: {args: {file_path: write, path: write}}
  replace: {args: {file_path: write}}
  glob: {args: {dir_path: list, path: list, pattern: filter}}
  list_directory: {args: {dir_path: list, path: list}}
  grep_search, search_file_content: {args: {dir_path: search, path: search, include: filter, include_pattern: filter}}
  web_fetch:
    args: {prompt: prose, url: url}
    examples: [{args: {prompt: "Compare https://a.example/x and (http://b.example)."}, hosts: a.example b.example}]
