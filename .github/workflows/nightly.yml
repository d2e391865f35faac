# Runs a campaign on several machines, merges their stores into a site, and publishes that to GitHub Pages.
# It needs a package.json that is zooquake's or depends on it, and "GitHub Actions" as the source of Pages.
name: nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

env:
  CAMPAIGN: campaigns/nightly.yaml
  # Holds the site from one night to the next, as a single commit.
  SITE_BRANCH: zooquake-site

permissions:
  contents: read

concurrency:
  group: nightly

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      night: ${{ steps.plan.outputs.night }}
      shards: ${{ steps.plan.outputs.shards }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      # One date for all, or shards that start on either side of midnight would draw different seeds.
      - name: Check the campaign, and choose the night and the shards
        id: plan
        shell: bash
        run: |
          runs=$(npx --no zooquake campaign "$CAMPAIGN" --dry-run --json | wc -l)
          echo "night=$(date -u +%F)" >>"$GITHUB_OUTPUT"
          echo "shards=[$(seq -s , "$((runs < 8 ? runs : 8))")]" >>"$GITHUB_OUTPUT"

  shard:
    needs: plan
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.plan.outputs.shards) }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 17
      - name: Allow the namespaces that bugs of addresses need
        if: runner.environment == 'github-hosted'
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          command -v nft || sudo apt-get install -y nftables
      - run: npm ci
      - name: Run this shard
        # Less than a job may take, so that there is time left to keep the store.
        timeout-minutes: 330
        env:
          NIGHT: ${{ needs.plan.outputs.night }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          STORE: stores/shard-${{ matrix.shard }}-attempt-${{ github.run_attempt }}
        run: npx --no zooquake campaign "$CAMPAIGN" --night "$NIGHT" --shard "$SHARD" --store "$STORE"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: store-${{ matrix.shard }}-attempt-${{ github.run_attempt }}
          path: stores
          retention-days: 14

  publish:
    needs: [plan, shard]
    # A night with failures, or with a shard that died, is the one most worth publishing.
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - uses: actions/download-artifact@v4
        with:
          pattern: store-*
          merge-multiple: true
          path: ${{ runner.temp }}/stores
      - name: Fetch the earlier nights
        shell: bash
        run: |
          # If the remote cannot be asked, this fails: a site that began anew would replace all earlier nights.
          earlier=$(git ls-remote origin "refs/heads/$SITE_BRANCH" | cut -f 1)
          echo "EARLIER=$earlier" >>"$GITHUB_ENV"
          mkdir "$RUNNER_TEMP/site"
          if [ -n "$earlier" ]; then
            git fetch --depth 1 origin "refs/heads/$SITE_BRANCH"
            git archive FETCH_HEAD | tar -x -C "$RUNNER_TEMP/site"
          fi
      - name: Merge the shards
        run: |
          npx --no zooquake report "$RUNNER_TEMP"/stores/* --out "$RUNNER_TEMP/site"
          cat "$RUNNER_TEMP/site/summary.md" >>"$GITHUB_STEP_SUMMARY"
      - name: Keep the site for the next night
        run: |
          export GIT_INDEX_FILE="$RUNNER_TEMP/site-index"
          git --work-tree "$RUNNER_TEMP/site" add --all --force
          commit=$(git -c user.name=zooquake -c user.email=zooquake@localhost commit-tree -m "Keep the site" "$(git write-tree)")
          git push --force-with-lease="refs/heads/$SITE_BRANCH:$EARLIER" origin "$commit:refs/heads/$SITE_BRANCH"
      - uses: actions/upload-pages-artifact@v4
        with:
          name: site-attempt-${{ github.run_attempt }}
          path: ${{ runner.temp }}/site
      - id: deploy
        uses: actions/deploy-pages@v4
        with:
          artifact_name: site-attempt-${{ github.run_attempt }}
