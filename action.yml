name: lsp-warden
description: Fail on the errors that a pull request introduces, and leave the old ones alone
inputs:
  servers:
    description: The ids of the servers to install, separated by spaces
    default: ""
  since:
    description: The revision to compare with. By default it is the base, or else the default branch, so name one for pushes to that.
    default: ""
  package:
    description: A wheel's path or URL, or a pip requirement. By default, this action's source is built.
    default: ""
runs:
  using: composite
  steps:
    - shell: bash
      env:
        PACKAGE: ${{ inputs.package || github.action_path }}
        SERVERS: ${{ inputs.servers }}
        SINCE: ${{ inputs.since }}
        BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || format('origin/{0}', github.event.repository.default_branch) }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
      run: |
        pipx install -- "$PACKAGE"
        lsp-warden trust
        read -ra servers <<< "$SERVERS"
        if [ "${#servers[@]}" -gt 0 ]; then lsp-warden install -- "${servers[@]}"; fi
        # GitHub merges a pull request into the base as it is now, which can be newer than the event's.
        if [ -n "$PULL_HEAD" ] && [ "$(git rev-parse --quiet --verify HEAD^2)" = "$PULL_HEAD" ]; then BASE=HEAD^1; fi
        lsp-warden check --since="${SINCE:-$BASE}" --format github
