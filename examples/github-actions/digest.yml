# Save this as .github/workflows/digest.yml in the repository that has your bc.toml. See docs/github-actions.md.
name: Digest

on:
  schedule:
    - cron: "17 */4 * * *" # In UTC. The edition is made by the first run after edition_at in bc.toml.
  workflow_dispatch:

permissions:
  contents: write # For the branch that keeps the state.

# Two runs at once would both send the push.
concurrency:
  group: digest
  cancel-in-progress: false

jobs:
  digest:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          path: workspace
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.CRAWLER_REPOSITORY }}
          ref: ${{ vars.CRAWLER_REF }}
          path: crawler
          persist-credentials: false
      - name: Install
        run: crawler/install.sh
      - name: Crawl, publish and push
        working-directory: workspace
        run: ../crawler/examples/github-actions/run.sh
        env:
          SHOW_LOG: ${{ github.event.repository.private }} # Anyone can read the log of a public repository.
          STATE_KEY: ${{ secrets.STATE_KEY }}
          # Add a line for each other secret that bc.toml or a source names.
          PAGES_TOKEN: ${{ secrets.PAGES_TOKEN }}
          PUSH_URL: ${{ secrets.PUSH_URL }}
