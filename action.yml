name: pawl
description: Installs pawl from its archive and runs it, on this job's runner and with this job's dependencies.
inputs:
  package:
    description: The address of the archive that ci/package builds.
    required: true
  sha256:
    description: The SHA-256 of that archive.
    required: true
  run:
    description: What to run. Later steps of the job have pawl on their PATH too.
    default: pawl verify --ci
  cache-key:
    description: Sets this job's cache apart from those of others, such as other shards.
    default: all
runs:
  using: composite
  steps:
    - name: Install pawl
      shell: bash
      env:
        PACKAGE: ${{ inputs.package }}
        SHA256: ${{ inputs.sha256 }}
      run: |
        mkdir -p "$RUNNER_TEMP/pawl" && cd "$RUNNER_TEMP/pawl"
        curl -fsSL --retry 3 -o archive "${PACKAGE:?give the address of the pawl archive as package}"
        echo "${SHA256:?give the SHA-256 of the pawl archive as sha256}  archive" | sha256sum --check
        tar -xzf archive --strip-components=1
        echo "$PWD/bin" >> "$GITHUB_PATH"
        echo "PAWL_CACHE_DIR=$RUNNER_TEMP/pawl-cache" >> "$GITHUB_ENV"
    - name: Fetch the history, which holds the base
      shell: bash
      run: |
        # In a job with `container:`, the checkout has another owner, and git refuses it.
        git rev-parse --git-dir > /dev/null 2>&1 || git config --global --add safe.directory "$GITHUB_WORKSPACE"
        shallow=$(git rev-parse --is-shallow-repository)
        if [ "$shallow" = true ]; then
          git fetch --quiet --unshallow origin '+refs/heads/*:refs/remotes/origin/*' "$GITHUB_SHA"
        fi
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/pawl-cache
        key: pawl-${{ runner.os }}-${{ github.job }}-${{ inputs.cache-key }}-${{ github.sha }}
        restore-keys: pawl-${{ runner.os }}-${{ github.job }}-${{ inputs.cache-key }}-
    - name: Run pawl
      shell: bash
      env:
        RUN: ${{ inputs.run }}
      run: eval "$RUN"
