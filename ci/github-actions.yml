# Runs the suite, and your own tests and benchmarks, on self-hosted NVIDIA and AMD runners. Copy it to
# .github/workflows; docs/ci.md says what the runners need.
name: GPU

on:
  pull_request:
  push:
    branches: [main]
  merge_group:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: gpu-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  # Point these at your own files or folders.
  OWN_TESTS: harness/tests/kernels
  OWN_BENCHMARKS: harness/tests/kernels/saxpy.sg

jobs:
  # Each vendor's runners have the library that its build links against.
  build:
    name: build for ${{ matrix.gpu.device }}
    # Only those who may push to this repository run code on the runners: no fork, and no bot.
    if: &trusted >-
      github.event_name != 'pull_request'
      || github.event.pull_request.head.repo.full_name == github.repository
      && github.event.pull_request.user.type == 'User'
    strategy:
      fail-fast: false
      matrix:
        gpu: &gpus
          - { label: nvidia, device: cuda }
          - { label: amd, device: hip }
    runs-on: [self-hosted, linux, "${{ matrix.gpu.label }}"]
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Build and archive the suite
        env:
          FEATURE: ${{ matrix.gpu.device }}
        run: >-
          cargo nextest archive --locked --release --package scopegen-harness --test suite
          --features "$FEATURE" --archive-file suite.tar.zst
      - uses: actions/upload-artifact@v6
        with:
          name: suite-${{ matrix.gpu.device }}
          path: suite.tar.zst
          if-no-files-found: error
          overwrite: true
          retention-days: 3

  test:
    name: ${{ matrix.gpu.device }} ${{ matrix.part }}
    needs: build
    # One vendor's broken build does not hold up the other's tests.
    if: >-
      !cancelled() && (github.event_name != 'pull_request'
      || github.event.pull_request.head.repo.full_name == github.repository
      && github.event.pull_request.user.type == 'User')
    strategy:
      fail-fast: false
      matrix:
        gpu: *gpus
        part: [1/2, 2/2]
    runs-on: [self-hosted, linux, "${{ matrix.gpu.label }}"]
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          name: suite-${{ matrix.gpu.device }}
      - name: Run this part
        env:
          PART: ${{ matrix.part }}
          SCOPEGEN_DEVICE: ${{ matrix.gpu.device }}
          SCOPEGEN_SEED: ${{ github.run_number }}
          SCOPEGEN_SAVE_FAILURES: ${{ github.workspace }}/target/nextest/gpu/failures
        run: ci/shard suite.tar.zst "$PART"
      - uses: actions/upload-artifact@v6
        if: ${{ always() }}
        with:
          name: results-${{ matrix.gpu.device }}-${{ strategy.job-index }}
          path: target/nextest/gpu
          overwrite: true

  own:
    name: own kernels on ${{ matrix.gpu.device }}
    if: *trusted
    strategy:
      fail-fast: false
      matrix:
        gpu: *gpus
    runs-on: [self-hosted, linux, "${{ matrix.gpu.label }}"]
    timeout-minutes: 60
    env:
      DEVICE: ${{ matrix.gpu.device }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install scopegen
        run: |
          cargo install --locked --path harness --features "$DEVICE" --root "$RUNNER_TEMP/scopegen"
          echo "$RUNNER_TEMP/scopegen/bin" >> "$GITHUB_PATH"
          mkdir -p target/reports
      - name: Run your own tests
        id: tests
        run: |
          scopegen test --from "$OWN_TESTS" --device "$DEVICE" --seed "$GITHUB_RUN_NUMBER" \
            --junit target/reports/tests.xml --json target/reports/tests.json --save-failures target/reports/failures
          echo "model=$(jq --raw-output '.gpu.model | @uri' target/reports/tests.json)" >> "$GITHUB_OUTPUT"
      # Times compare only on one model of GPU. A run that is started by hand accepts new ones.
      - name: Fetch the baseline
        if: ${{ github.event_name != 'workflow_dispatch' }}
        uses: actions/cache/restore@v5
        with:
          path: target/baseline.json
          key: &baseline baseline/${{ steps.tests.outputs.model }}/${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: baseline/${{ steps.tests.outputs.model }}/
      - name: Run your own benchmarks
        run: |
          baseline=()
          if [[ -e target/baseline.json ]]; then
            baseline=(--baseline target/baseline.json)
          else
            echo "::warning::There is no baseline for this model of GPU, so no time is compared."
          fi
          scopegen bench --from "$OWN_BENCHMARKS" --device "$DEVICE" "${baseline[@]}" \
            --junit target/reports/benchmarks.xml --json target/reports/benchmarks.json
          cp target/reports/benchmarks.json target/baseline.json
      - name: Keep this run as the baseline
        if: ${{ github.ref == 'refs/heads/main' }}
        uses: actions/cache/save@v5
        with:
          path: target/baseline.json
          key: *baseline
      - uses: actions/upload-artifact@v6
        if: ${{ always() }}
        with:
          name: own-${{ matrix.gpu.device }}
          path: target/reports
          overwrite: true

  # The check to require. GitHub counts a skipped job as passed, so this one is never skipped.
  passed:
    name: every part passed
    needs: [build, test, own]
    if: ${{ always() }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - name: Say why nothing ran
        if: ${{ needs.build.result == 'skipped' }}
        run: >-
          echo "::error::Code from a fork or a bot does not run on the GPU runners. A maintainer who has
          read it pushes it to a branch of this repository, and opens a pull request from there."
      - env:
          RESULTS: ${{ needs.build.result }} ${{ needs.test.result }} ${{ needs.own.result }}
        run: test "$RESULTS" = "success success success"
