# Programs that use the network.
programs:
  curl:
    flags:
      switch: >-
        -s -S -f -L -i -I -v -k -4 -6 -N -g -G -# --silent --show-error --fail --fail-with-body --location --include
        --head --verbose --insecure --compressed --get --no-progress-meter
      text: -m --max-time --connect-timeout --retry --retry-delay -A --user-agent -X --request -r --range -u --user
      data: -H --header -d --data --data-raw --data-binary --data-urlencode --json
      form: -F --form
      script: -w --write-out
      read: -T --upload-file
      write: -o --output -D --dump-header -c --cookie-jar
      url: --url -x --proxy
    unsafe: .*(@|%output).*
    operands: url
    port: 80
    closed: true
    examples:
      curl -fsSL https://a.example/x -o b: {runs: [curl], hosts: a.example, writes: b}
      curl -X GET a.example: {runs: [curl]}
      curl -sd @a b.example: {runs: [curl -d], reads: a}
      curl --resolve a.example:443:10.0.0.1 https://a.example: {opaque: true}
  curl -d|--data|--data-raw|--data-binary|--data-urlencode|--json|-F|--form|-T|--upload-file: {}
  curl -X|--request: {unless: GET HEAD}
  wget:
    flags:
      switch: -q -c -S -nv --quiet --spider
      text: -T -t --timeout --tries --header --method --post-data --body-data
      read: --post-file --body-file
      write: -O --output-document -o
      folder: -P --directory-prefix
    operands: url
    port: 80
    in_place: true
    closed: true
  wget -O|--output-document|--spider: {in_place: false}
  wget --method|--post-data|--post-file|--body-data|--body-file: {}
  http, https, xh, nc, ncat, netcat, telnet, socat, ping, dig, nslookup, host, sftp, ftp:
    flags: {text: -w -c}
    operands: host
    examples: {nc a.example 25: {hosts: a.example}}
  sftp: {flags: {port: -P}, port: 22}
  ssh, mosh:
    flags: {port: -p, text: -i -l -o -F -J -D, address: -L -R -W}
    operands: host text
    port: 22
    examples: {ssh -p 22 me@a.example ls: {hosts: a.example}}
  mail, mailx, sendmail, msmtp, mutt, neomutt, swaks: {flags: {read: -a -A}, operands: text}
  open, xdg-open: {operands: remote}

  gh, gh *, glab, glab *:
    flags:
      switch: --version --help
      remote: -R --repo
      url: --hostname
      text: -t --title -b --body --json --template -S --search -m --message
      script: -q --jq
      read: --body-file
      opaque: --web
    unsafe: '(.*[^.\w"])?(env|\$ENV)\b.*'
    operands: remote
  gh *: {host: github.com, port: 443}
  glab *: {host: gitlab.com, port: 443}
  gh *, glab *:
    flags:
      switch: >-
        --comments --draft --patch --name-only --watch --required --fail-fast --log --log-failed --exit-status --verbose
        --compact --all --yaml --archived --no-archived --fork --source --exclude-drafts --exclude-pre-releases --detach
        --recurse-submodules --clobber --skip-existing --active --closed --merged --conflict-status --raw
      text: >-
        -L --limit --state --author --assignee --label --base --head --milestone --mention --app --branch --workflow
        --status --event --user --commit --created --job --attempt --interval --name --pattern --color --order --sort
        --language --topic --visibility --ref --org --exclude --page --per-page --reviewer
  gh pr *, gh issue *: {flags: {switch: -c -d, text: -s -A -a -l -B -H -i}}
  gh run *, gh workflow *: {flags: {switch: -v -a -y, text: -s -w -j -u -e -c -i -n -p}}
  gh release *, gh repo *: {flags: {text: -p -l}}
  glab mr *, glab issue *, glab ci *: {flags: {switch: -c -A, text: -a -l -p -P -F --output}}
  gh extension *, gh alias *, gh config *, gh secret *, gh variable *, gh cache *: {}
  gh pr *, gh issue *, gh run *, gh repo *, gh release *, gh workflow *, gh auth *, gh label *, gh gist *: {}
  glab mr *, glab issue *, glab ci *, glab repo *, glab release *, glab auth *: {}
  gh search: {flags: {opaque: -w}, operands: text, any_flag: true}
  gh auth status, glab auth status: {flags: {opaque: -t --show-token}}
  gh pr checkout, glab mr checkout: {flags: {opaque: -f --force}, in_place: true}
  gh repo clone, glab repo clone: {operands: remote write, in_place: true, closed: true}
  gh run download, gh release download: {flags: {write: -D --dir -O --output}, in_place: true}
  gh api, glab api:
    flags:
      switch: --paginate --slurp -i --include --silent
      text: -X --method --cache
      script: -H --header
      data: -f -F --field --raw-field
      read: --input
    unsafe: '(?i).*override.*|(.*[^.\w"])?(env|\$ENV)\b.*'
    closed: true
    examples:
      gh api repos/a/b --jq .name: {runs: [gh api], hosts: github.com}
      gh api -XDELETE items/1: {runs: [gh api -X]}
  gh api -X|--method, glab api -X|--method: {unless: GET HEAD}
  gh api -f|-F|--field|--raw-field|--input, glab api -f|-F|--field|--raw-field|--input: {}

  docker, podman, docker compose, podman compose, docker-compose:
    flags: {switch: --version, read: -f --file, text: -p --project-name --profile}
  docker *, podman *, docker-compose *: {operands: process}
  docker image *, docker container *, docker volume *, docker network *, docker system *: {}
  docker build, docker images, docker compose config: {operands: list, flags: {write: -o --output}}
  ? docker ps, docker images, docker logs, docker version, docker info, docker image ls, docker container ls,
    docker volume ls, docker network ls, docker system df, docker compose ps, docker compose logs, docker compose ls,
    docker compose images, docker compose version, podman ps, podman images, podman logs
  : flags:
      switch: -a -q -s -l -t --all --quiet --size --latest --digests --services --follow --timestamps --details --no-*
      text: -n --last --format --filter --status --tail --since --until
  docker ps, docker images, docker image ls, docker container ls, podman ps, podman images: {flags: {text: -f}}
  docker logs, docker compose logs, podman logs: {flags: {switch: -f}}
  docker compose config: {flags: {switch: -q --quiet --services --volumes --profiles --images --networks}}

  kubectl, kubectl *: {flags: {text: -n --namespace --context}}
  kubectl *: {operands: process}
  kubectl config *: {}
  ? kubectl get, kubectl describe, kubectl logs, kubectl top, kubectl explain, kubectl version, kubectl api-resources,
    kubectl config get-contexts
  : flags:
      switch: -A -w -p --all-namespaces --watch --show-labels --no-headers --recursive --client --short --previous --timestamps --follow --all-containers --containers --namespaced
      text: -l --selector --field-selector --sort-by -c --container --tail --since --api-version
      script: -o --output
    safe: wide|name|json|yaml|(jsonpath|custom-columns)=.*
  kubectl logs: {flags: {switch: -f}}
  kubectl cluster-info: {operands: opaque}
  gcloud: {flags: {switch: -q --quiet, text: --project --format --filter --limit --sort-by --region --zone --zones}}
  az: {flags: {switch: --all, text: -o --output --query --subscription -g --resource-group}}
  aws: {flags: {switch: --no-cli-pager, text: --profile --region --output --query}}
