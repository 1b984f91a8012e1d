# The arguments of OpenClaw's built-in tools, and the rules that keep an agent from its plugin.
tools:
  exec:
    args: {command: line, workdir: folder, title: incidental, yieldMs: incidental, timeoutSeconds: incidental}
    examples: [{args: {command: rm a, workdir: b}, writes: b/a}]
  shared_terminal: {args: {data: keys}}
  read: {args: {path: read, file_path: read}}
  ls: {args: {path: list}}
  write, edit:
    args: {path: write}
    examples: [{args: {path: a, content: /etc/hosts}, writes: a}]
  pdf: {args: {pdf: read, pdfs: read}}
  message: {args: {media: read, path: read, filePath: read}}
  browser: {args: {targetUrl: url, url: url, paths: read, path: write}}
  # The last two arguments are Hermes Agent's.
  image_generate, music_generate, video_generate:
    args: {image: read, images: read, video: read, videos: read, image_url: read, reference_image_urls: read}

# A profile's folder is `.openclaw-NAME`.
guards:
  - id: hook-settings.openclaw
    match:
      writes:
        - "**/.openclaw*/openclaw.json"
        - "**/.openclaw*/.env"
        - "**/.openclaw*/anchorgate/**"
        - "**/.openclaw*/extensions/anchorgate/**"
        # Named again from the home, so that removing a folder above them counts.
        - ~/.openclaw/openclaw.json
        - ~/.openclaw/extensions/anchorgate/index.js

  - id: hook-settings.openclaw-token
    match:
      reads: ["**/.openclaw*/anchorgate", "**/.openclaw*/anchorgate/*"]

  - id: hooks-off.openclaw
    match:
      program: openclaw
      argv:
        - plugins disable *anchorgate*
        - plugins uninstall *anchorgate*
        - config set plugins*anchorgate*
        - config unset plugins*anchorgate*
        - config set plugins.enabled*
        - config unset plugins
        - --profile*
        - --dev
        - OPENCLAW_*
        - HOME=*
