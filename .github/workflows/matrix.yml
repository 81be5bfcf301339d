name: matrix

on:
  pull_request:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  BUGMATRIX_DISK_BUDGET: 8GB

jobs:
  changed:
    name: the cases that changed
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2 # The first parent of a pull request's merge commit is its base.
          persist-credentials: false
      - uses: ./.github/actions/install
      - name: Run them against their records
        shell: bash
        run: |
          .ci/changed-cases HEAD^1 > "$RUNNER_TEMP/changed"
          mapfile -d '' cases < "$RUNNER_TEMP/changed"
          if (( ${#cases[@]} )); then bugmatrix run "${cases[@]}"; else echo "No case changed."; fi
      - name: Show their records
        if: ${{ !cancelled() }}
        shell: bash
        run: |
          mapfile -d '' cases < "$RUNNER_TEMP/changed"
          if (( ${#cases[@]} )); then
            bugmatrix report --format markdown "${cases[@]}" >> "$GITHUB_STEP_SUMMARY"
          fi

  newest:
    name: the newest ${{ matrix.package }}, shard ${{ matrix.shard }}
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        package: [jax, flax, trax, tensorflow]
        shard: [1, 2]
    env:
      PACKAGE: ${{ matrix.package }}
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - name: Run the shard
        # Differences (1) and cells that weren't tried (3) are for the merge to report.
        run: |
          bugmatrix run --with "$PACKAGE==latest" --shard "$SHARD/2" --json > "shard-$SHARD.json" \
            || [[ $? == [13] ]]
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.package }}-${{ matrix.shard }}
          path: shard-*.json

  merge:
    name: what the newest ${{ matrix.package }} changes
    needs: newest
    if: ${{ !cancelled() && github.event_name != 'pull_request' }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    strategy:
      fail-fast: false
      matrix:
        package: [jax, flax, trax, tensorflow]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - uses: actions/download-artifact@v8
        with:
          pattern: ${{ matrix.package }}-*
          path: shards
      - run: bugmatrix merge shards

  update:
    name: the records and the names of new releases
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - run: bugmatrix update
      - name: Write the patch, for `git apply`
        if: ${{ !cancelled() }}
        run: |
          git add cases environments
          git diff --cached --binary > "$RUNNER_TEMP/update.patch"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: update
          path: ${{ runner.temp }}/update.patch

  # The two jobs below run once the repository has the variable. A case is code, so a pull request
  # never reaches these machines.
  gpu:
    if: github.event_name != 'pull_request' && vars.HAS_GPU_RUNNER == 'true'
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 180
    env:
      BUGMATRIX_DISK_BUDGET: 40GB
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - run: bugmatrix run --backend gpu --fresh
      - if: ${{ !cancelled() }}
        run: bugmatrix run --backend gpu --with jax==latest

  tpu:
    if: github.event_name != 'pull_request' && vars.HAS_TPU_RUNNER == 'true'
    runs-on: [self-hosted, linux, tpu]
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - run: bugmatrix run --backend tpu --fresh
      - if: ${{ !cancelled() }}
        run: bugmatrix run --backend tpu --with jax==latest
