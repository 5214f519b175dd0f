# Runs the suite on self-hosted NVIDIA and AMD runners. Copy it to .github/workflows; docs/ci.md
# says what the runners need.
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

jobs:
  # Each vendor's runners have the library that its build links against.
  build:
    name: build for ${{ matrix.gpu.device }}
    # Only those who may push to this repository run code on the runners: no fork, and no bot.
    if: >-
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

  # The check to require. GitHub counts a skipped job as passed, so this one is never skipped.
  passed:
    name: every part passed
    needs: [build, test]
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
          RESULTS: ${{ needs.build.result }} ${{ needs.test.result }}
        run: test "$RESULTS" = "success success"
