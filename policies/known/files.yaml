# Programs that read, search and change files. An operand is a file that is read, unless an entry says otherwise.
programs:
  # No flag of these writes, runs or connects, in the GNU or the BSD version, unless it has a role below.
  ? cat, zcat, head, tail, cut, paste, column, fold, nl, join, comm, tac, rev, wc, uniq, diff, cmp, od, hexdump, strings,
    xxd, base64, md5, md5sum, shasum, sha1sum, sha256sum, cksum, bc, ls, stat, du, df, realpath, readlink, ps, grep,
    egrep, fgrep, tee, touch, mkdir, truncate
  : {any_flag: true}
  cat: {prints: {"": $stdin}}
  head, tail:
    flags: {text: -n -c --lines --bytes}
    prints: {'(-n ?|-)\d+|': $some}
    examples: {head -n "$n" a: {reads: a}}
  cut: {flags: {text: -d -f -c -b --delimiter --fields}}
  paste, nl: {flags: {text: -d}}
  fold, nl: {flags: {text: -w}}
  wc: {flags: {opaque: --files0-from}, operands: list}
  ls, stat, du, df, realpath, readlink: {flags: {text: --format}, operands: list}
  du: {flags: {opaque: --files0-from}}
  file:
    flags: {switch: -b -i -I -L -h -k -s -N --brief --mime --mime-type --mime-encoding --dereference, opaque: -C --compile}
    operands: list
  tree:
    flags:
      switch: >-
        -a -d -f -i -l -x -s -h -p -u -g -D -F -N -Q -q -r -t -c -U -v -C -n -A -J -X --du --si --dirsfirst --filesfirst
        --prune --noreport --gitignore --matchdirs --ignore-case
      text: -L -I -P --filelimit --charset --sort --timefmt
      write: -o
      opaque: -R
    operands: list
  diff: {flags: {recursive: -r --recursive, text: -U -x --exclude}}
  sort:
    flags:
      switch: >-
        -b -c -C -d -f -g -h -i -m -M -n -r -R -s -u -V -z --numeric-sort --general-numeric-sort --human-numeric-sort
        --version-sort --month-sort --random-sort --reverse --unique --stable --ignore-case --ignore-leading-blanks
        --dictionary-order --zero-terminated --check --merge --debug
      text: -k -t -S --key --field-separator --buffer-size --parallel --sort
      write: -o --output -T --temporary-directory
      opaque: --compress-program --files0-from
    prints: {'(-[urV]+)?': $some}
    examples:
      sort -uo b a: {reads: a, writes: b}
      sort --out=b a: {opaque: true}
  uniq: {flags: {text: -f -s -w}, operands: read write}
  xxd: {single_dash: true, flags: {text: -l -s -c -g -len -cols}, operands: read write}
  base64: {flags: {text: -w, write: -o --output}}
  date:
    flags:
      switch: -u -R -j --utc --universal --iso-8601 --rfc-3339 --rfc-email
      text: -d --date -v -r --reference
      attached: -I
      read: -f --file
      opaque: -s --set
    operands: script
    safe: \+.*
    prints: {'(-u )?((-d [\w +-]+|-v[+-]\w+) )?(\+%[YFsHmd]([\w:-]|%[YFTsHMSmdz])*|-I\w*)': $token}
  hostname: {flags: {switch: -s -f -d -i -I --short --fqdn}, operands: opaque}
  # In the spelling without a dash, `e` prints each process's environment.
  ps:
    flags: {text: -o -O -p -u -U -g -G -C -t --pid --ppid --user --format --sort, opaque: -E}
    operands: script
    unsafe: '[A-Za-z]*e[A-Za-z]*'
    examples:
      ps -eo etime: {}
      ps auxe: {opaque: true}
  # These two look up any host name in a filter, and a look-up carries text to the name's owner.
  ss:
    flags:
      switch: >-
        -a -l -t -u -x -w -n -p -e -m -i -o -s -H -O -4 -6 --all --listening --tcp --udp --unix --numeric --processes
        --summary --no-header
      opaque: -K --kill -D --diag -F --filter
    operands: text
    known_operands: >-
      ([ ()=<>!]|state|exclude|all|connected|established|listening|(time|close)-wait|[sd]port|src|dst|and|or|not|eq|ne|gt|lt|(\d{1,3}\.){3}\d{1,3}|:(\d+|https?|ssh))*
    examples:
      ss -tn state established '( dport = :443 )': {known: true}
      ss dst a.example: {known: false}
  lsof:
    flags: {switch: -a -n -P -t -l -w -U -R -b, attached: -i -s -F, text: -p -c -u -d -g}
    operands: text
    known_operands: '[^@]*(@(localhost|[\d.]+)(:[\w,-]+)?)?'
    examples:
      lsof -nP -iTCP:3000 -sTCP:LISTEN: {known: true}
      lsof -i@a.example: {known: false}
  nm:
    flags: {switch: -a -g -u -U -n -p -r -A -C -D -S --demangle --defined-only --dynamic --size-sort, opaque: --plugin}
  nm, strings: {known_operands: '[^@].*'}  # `@file` holds more arguments.
  iconv: {flags: {switch: -c -s -l --list, text: -f -t --from-code --to-code, write: -o --output}}
  shuf: {flags: {switch: -e -r -z --echo --repeat, text: -n -i --head-count --input-range, write: -o --output}}
  pdftotext, pdfinfo:
    single_dash: true
    flags:
      switch: -layout -raw -nopgbrk -q -bbox -tsv -htmlmeta -meta -box -isodates
      text: -f -l -enc -eol -r -x -y -W -H -upw -opw
    operands: read write
  mktemp:
    flags: {switch: -d -q -t}
    operands: write
    closed: true
    prints: {"(-d)?": /tmp/tmp.0}

  grep, egrep, fgrep, zgrep:
    flags:
      pattern: -e --regexp
      pattern_file: -f --file
      text: -A -B -C -m --exclude --exclude-dir --include --max-count --context
      recursive: -r -R --recursive --dereference-recursive -d --directories
    operands: pattern read
    prints: {'(\S+ )*-[rRiEFw]*l[rRiEFw]* .*': $files, '(-[viEF]+ )?[^-\s]\S*': $some}
    examples:
      grep -rn /etc/hosts src: {reads: src/**}
      grep -e a b: {reads: b}
  zgrep: {flags: {switch: -i -v -c -l -n -h -H -o -q -w -x -a -E -F -P}}
  grep -r|-R|--recursive, egrep -r|-R|--recursive: {default: ., recursive: true}
  rg:
    flags:
      pattern: -e --regexp
      pattern_file: -f --file
      switch: >-
        -a -b -c -F -H -I -i -L -l -N -n -o -P -p -q -S -s -U -u -v -w -x -0 -. --no-* --hidden --follow --text --binary
        --count --count-matches --files-with-matches --files-without-match --fixed-strings --ignore-case --smart-case
        --case-sensitive --invert-match --word-regexp --line-regexp --line-number --column --heading --with-filename
        --only-matching --multiline --multiline-dotall --pcre2 --pretty --quiet --json --vimgrep --stats --trim --null
        --passthru --unrestricted --type-list --byte-offset --crlf --max-columns-preview --glob-case-insensitive
      text: >-
        -A -B -C -m -M -g --glob --iglob -t --type -T --type-not -r --replace -j --max-count --max-depth --sort --sortr
        -d -E --encoding --color --colors --context --after-context --before-context --max-columns --max-filesize
        --type-add --threads --engine --context-separator --field-match-separator
      opaque: --pre --hostname-bin
    operands: pattern read
    default: .
    recursive: true
    prints: {'(\S+ )*(-l|--files-with-matches)( .*)?': $files}
    examples:
      rg TODO: {reads: "**"}
      rg --pre sh x: {opaque: true}
  rg --files: {operands: list}
  fd, fdfind:
    flags:
      switch: >-
        -H -I -u -s -i -g -F -a -l -L -p -0 -1 --no-* --hidden --unrestricted --glob --fixed-strings --ignore-case
        --case-sensitive --absolute-path --list-details --follow --full-path --print0 --strip-cwd-prefix --prune
      text: >-
        -e --extension -t --type -d --max-depth --min-depth -E --exclude -S --size --changed-within --changed-before
        --max-results -c --color
      runs: -x --exec -X --exec-batch
    operands: pattern list
  find:
    single_dash: true
    flags:
      switch: >-
        -H -L -P -E -s -x -a -and -o -or -not -print -print0 -ls -prune -quit -depth -empty -executable -readable
        -writable -xdev -mount -daystart -follow -nouser -nogroup -true -false
      name: -name -iname
      text: >-
        -path -ipath -wholename -regex -iregex -regextype -lname -type -xtype -maxdepth -mindepth -mtime -mmin -atime
        -amin -ctime -cmin -size -perm -user -group -uid -gid -links -inum -samefile -fstype -newer -anewer -cnewer
        -newermt -newerct -newerat -printf
      write: -fprint -fprint0 -fprintf -fls
      command: -exec -ok
      runs: -execdir -okdir
      opaque: -files0-from
    operands: list
    default: .
    prints: {'.*-printf.*': $unknown, '.*': $files}
    examples:
      find src -name '*.o' -exec rm {} +: {runs: [find, rm], writes: src/**}
      find /etc -delete: {writes: /etc/**}
  find -delete: {operands: remove, recursive: true, erases: true}

  sed, gsed:
    flags:
      switch: -n -E -r -s -u -z --quiet --silent --regexp-extended
      suffix: -i --in-place
      script: -e --expression
    operands: script read
    closed: true
    # Addresses, and the commands that neither run nor name a file. `s` has no `e` or `w` flag here.
    safe: >-
      (?:[\s;{}!,$+~\d]|/(?:[^/\\\[\n]|\\.|\[\^?\]?(?:[^\]/\[\n]|\[:\w+:\])*\])*/I?|[pdqQnNgGhHxlDP=]|[aic](?: |\\\n)(?:[^\n\\]|\\.)*|[sy](?:/(?:[^/\\\[\n]|\\.|\[\^?\]?(?:[^\]/\[\n]|\[:\w+:\])*\])*/(?:[^/\\\n]|\\.)*/|\|(?:[^|\\\[\n]|\\.|\[\^?\]?(?:[^\]|\[\n]|\[:\w+:\])*\])*\|(?:[^|\\\n]|\\.)*\||#(?:[^#\\\[\n]|\\.|\[\^?\]?(?:[^\]#\[\n]|\[:\w+:\])*\])*#(?:[^#\\\n]|\\.)*#)[gpI\d]*)*
    unsafe: '.*[/|#][gpI\d\s]*[ic][\\ ].*[ew].*'
    examples:
      sed -n '1,/^end/p;s/a[0-9]/b/g' a: {reads: a}
      sed 's/a/b/e' a: {opaque: true}
      sed -n 'w b' a: {opaque: true}
      sed -i '' s/a/b/ a: {writes: a}
      sed -i.md s/a/b/ a: {writes: a a.md}
  sed -i|--in-place, gsed -i|--in-place: {operands: script write}
  awk, gawk, mawk:
    flags: {text: -F -v}
    operands: script read
    closed: true
    unsafe: '.*(system|getline|ENVIRON|ARG[VC]|SYMTAB|@|\\\n|print.*[>|]).*'
    examples:
      awk 'NR>1 {print $2}' a: {reads: a}
      awk 'BEGIN {system("ls")}': {opaque: true}
  jq:
    flags:
      switch: >-
        -r -j -c -n -s -e -a -S -R -C -M --raw-output --raw-output0 --join-output --compact-output --null-input --slurp
        --exit-status --ascii-output --sort-keys --raw-input --color-output --monochrome-output --tab --stream --seq
        --unbuffered --args --jsonargs
      pair: --arg --argjson
      text: --indent
      opaque: -f --from-file --rawfile --slurpfile
    operands: script read
    unsafe: '(.*[^.\w"])?(env|ENV|import|include)\b.*'
    examples: {jq -r --arg a b .env c: {reads: c}}
  yq:
    flags:
      switch: -r -e -n -y -c -j -C -M -N -P --no-* --prettyPrint --raw-output --exit-status --null-input
      text: -o -p -I --output-format --input-format --indent
      opaque: -i --inplace --in-place -s --split-exp --from-file
    operands: script read
    unsafe: '(.*[^.\w"])?((str)?env|envsubst|load\w*|eval|system)\b.*'

  tee: {operands: write}
  touch: {flags: {text: -d -t -r}, operands: write}
  mkdir: {flags: {text: -m}, operands: write}
  truncate: {flags: {text: -s --size}, operands: write}
  rm, rmdir, unlink, shred, trash:
    flags: {switch: -f -i -v -d -p --force --verbose, recursive: -r -R --recursive}
    operands: remove
    erases: true
    closed: true
    examples:
      rm -rf build: {writes: build/**}
      rm "$x": {opaque: true}
  cp:
    flags: {switch: -f -i -n -p -v -u -P, recursive: -r -R -a --recursive --archive, into: -t --target-directory}
    last: into
    closed: true
    examples:
      cp a/b c/: {reads: a/b, writes: c/b}
  mv:
    flags: {switch: -f -i -n -v -u, into: -t --target-directory}
    operands: remove
    last: into
    recursive: true
    closed: true
    examples: {mv a b/: {writes: a/** b/a/**}}
  ln, install, ditto: {last: into}
  chmod, chown, chgrp:
    flags: {switch: -v -f, recursive: -R --recursive}
    operands: text remove
    closed: true
  chmod -x|-w|-r: {operands: remove}
  rsync, scp:
    flags: {text: -e --rsh -P -i --exclude --include}
    operands: remote
    last: into
    recursive: true
  scp: {flags: {port: -P}}
  gzip, gunzip, bzip2, xz, zstd:
    flags:
      switch: -NUM -c -d -f -k -l -n -q -t -v --stdout --decompress --force --keep --list --test --best --fast
      recursive: -r --recursive
      write: -o
    operands: write
  gzip, gunzip:
    flags: {opaque: -r --recursive}
    drops_suffix: .gz .z -gz -z _z
    examples: {gunzip a.md.gz: {writes: a.md a.md.gz}}
  zip:
    flags:
      switch: -NUM -r -q -j -u -v -y -X -D --recurse-paths --quiet --junk-paths
      text: -x -i
      opaque: -T -TT --unzip-command -m --move -@
    operands: write read
    recursive: true
  unzip: {flags: {switch: -q -v, write: -d}, recursive: true}
  unzip -l: {}
  tar:
    flags: {switch: -z -j -J -v -a --gzip --zstd, read: -f --file, text: --exclude, folder: -C --directory}
    closed: true
    examples:
      tar -czf a.tgz src: {reads: src/**, writes: a.tgz}
      tar -xf a --to-command=sh: {opaque: true}
  tar -c|--create: {flags: {write: -f --file}, recursive: true}
  tar -t|--list: {}
  tar -x|--extract: {in_place: true}
  apply_patch, applypatch:
    operands: patch
    stdin: patch
    examples:
      "apply_patch <<'E'\n*** Update File: a\n*** Move to: /b\nE": {writes: a /b}
