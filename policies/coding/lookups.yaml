# yaml-language-server: $schema=../policy.schema.json
#
# Questions to toolchains, package managers and clouds, which change nothing.
version: 1
actions:
  - id: toolchain-read
    class: read
    only_known: true
    match:
      command: [go version, go env, go list, go doc, go mod graph, go mod why, go tool cover, cargo tree, cargo metadata,
                npm ls, npm list, npm explain, npm why, npm root, npm prefix, pnpm ls, pnpm list, pnpm why, pip list,
                pip show, pip freeze, pip check, pip3 list, pip3 show, pip3 freeze, uv tree, uv pip list, uv pip show,
                uv pip freeze, uv pip tree, poetry show, bundle list, gem list, mise tasks ls, mise ls, mise which,
                json.tool, brew list, brew ls, brew leaves, brew deps, brew config, gh extension list, gh alias list,
                gh config list, helm version, terraform version, docker ps, docker images, docker logs, docker version,
                docker info, docker image ls, docker container ls, docker volume ls, docker network ls, docker system df,
                docker compose ps, docker compose logs, docker compose ls, docker compose images, docker compose version,
                podman ps, podman images, podman logs, kubectl config current-context, kubectl config get-contexts]
    examples:
      match: [{tool: Bash, program: docker, argv: [ps]}]

  # These first pick a version or load plugins as the project's files say, so they are not among the common commands.
  - id: toolchain-version
    class: read
    only_known: true
    match: {command: {regex: '(pnpm|yarn|go|cargo|rustc|dotnet|mise|composer|bundle) (--version|--help|-V)|(pnpm|yarn|bundle) -v|dotnet --info'}}
    examples:
      match: [{tool: Bash, program: yarn, argv: [--version]}]

  # In full, the settings have the values from .env filled in.
  - id: compose-read
    class: read
    only_known: true
    match:
      command: docker compose config
      argv: {regex: 'compose config (--(services|volumes|profiles|images|networks|quiet)|-q)( .*)?'}
    examples:
      match: [{tool: Bash, program: docker, argv: [compose, config, --services]}]
      no_match: [{tool: Bash, program: docker, argv: [compose, config]}]

  # Each asks the registry or the cluster that is set up already.
  - id: service-read
    class: read
    only_known: true
    remote: true
    match:
      command: [npm view, npm info, npm show, npm outdated, pnpm view, pnpm outdated, brew info, brew outdated,
                gh secret list, gh variable list, gh cache list, kubectl cluster-info, kubectl version, kubectl explain,
                kubectl api-resources, kubectl api-versions, kubectl get, kubectl describe, kubectl logs, kubectl top]
    examples:
      match: [{tool: Bash, program: npm, argv: [view, left-pad]}]

  # A resource's details often hold its secrets, so only lists and the client's own settings are here.
  - id: cloud-read
    class: read
    only_known: true
    remote: true
    match:
      command: [gcloud version, gcloud config list, gcloud config get, gcloud config get-value,
                gcloud config configurations list, gcloud auth list, gcloud projects list, gcloud projects describe,
                gcloud services list, gcloud compute instances list, gcloud compute regions list,
                gcloud compute zones list, gcloud container clusters list, aws sts get-caller-identity,
                aws configure list, aws configure list-profiles, aws ec2 describe-regions, aws s3api list-buckets,
                az version, az account show, az account list, az group list]
    examples:
      match: [{tool: Bash, program: gcloud, argv: [projects, list]}]

  - id: cluster-secrets
    class: config
    match: {command: [kubectl get, kubectl describe], argv: {regex: '(?i)(\S*,)?secrets?([,./]\S*)?'}}
    examples:
      match: [{tool: Bash, program: kubectl, argv: [get, "pods,secrets"]}]
