name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write
  packages: write

jobs:
  image:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      - name: Check that the tag names the package's version
        run: |
          version=$(cut -d '"' -f 2 src/cislink/version.py)
          if [[ $GITHUB_REF_NAME != "v$version" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but the package's version is $version."
            exit 1
          fi
          echo "VERSION=$version" >> "$GITHUB_ENV"
      - run: make image
      - run: scripts/nextflow run . -profile test,docker --outdir results
      # REGISTRY is a variable of the repository. GitHub's own registry needs no further account.
      - name: Push the image
        if: vars.REGISTRY
        env:
          REGISTRY: ${{ vars.REGISTRY }}
          REGISTRY_USER: ${{ vars.REGISTRY_USER || github.actor }}
          REGISTRY_TOKEN: ${{ secrets.REGISTRY_TOKEN || github.token }}
        run: |
          image="$REGISTRY/${GITHUB_REPOSITORY,,}:$VERSION"
          docker login "$REGISTRY" --username "$REGISTRY_USER" --password-stdin <<< "$REGISTRY_TOKEN"
          docker tag "cislink:$VERSION" "$image"
          docker push "$image"
          echo "NOTES=Run with \`--image $image\`." >> "$GITHUB_ENV"
      - name: Attach the image to the release
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          docker save "cislink:$VERSION" | gzip > "cislink-$VERSION.tar.gz"
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --verify-tag --notes "${NOTES:-}"
          gh release upload --clobber "$GITHUB_REF_NAME" "cislink-$VERSION.tar.gz"
