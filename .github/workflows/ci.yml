name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        # The upgrade test builds the released commit.
        with: { fetch-depth: 0 }
      - uses: actions/setup-node@v7
        with: { node-version: 26, cache: npm }
      - uses: actions/setup-java@v6
        with: { distribution: temurin, java-version: 25 }
      - uses: actions/cache@v6
        with:
          path: ~/.cache/orderlakehouse
          key: cache-${{ hashFiles('topology/versions.ts', 'test/upgrade/release.ts') }}
      - uses: hashicorp/setup-terraform@v4
        with: { terraform_wrapper: false }
      - run: .ci/run

  deploy:
    name: Deploy on the official images
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with: { node-version: 26, cache: npm }
      - uses: actions/setup-java@v6
        with: { distribution: temurin, java-version: 25 }
      - uses: hashicorp/setup-terraform@v4
        with: { terraform_wrapper: false }
      - run: npm run test:deploy
        env:
          OLH_RESTART_ENGINE: sudo systemctl restart docker
