# Checks each pull request and comments with what it changes. It needs no warehouse and no secret.
# Before the first run, add etlcraft to this project's package.json and commit the lock file:
#   npm install --save-dev <the etlcraft tarball or git URL that you use>
name: etlcraft

on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    defaults:
      run:
        # The folder that holds etlcraft.yml and package.json.
        working-directory: .
    steps:
      - uses: actions/checkout@v4
        with:
          # The diff needs the base branch.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install etlcraft
        id: install
        run: npm ci

      - name: Check the columns, the links and the timetable
        run: npx --no etlcraft check --format github

      - name: Compare with the base branch
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        shell: bash
        run: npx --no etlcraft diff "origin/$GITHUB_BASE_REF" --format markdown | tee -a "$GITHUB_STEP_SUMMARY" > "$RUNNER_TEMP/diff.md"

      # A fork's token may not comment. Its diff is in the summary of the job.
      - name: Comment
        if: ${{ !cancelled() && steps.install.outcome == 'success' && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          if [ -s "$RUNNER_TEMP/diff.md" ]; then
            gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/diff.md" --edit-last --create-if-none
          fi
