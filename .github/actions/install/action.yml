name: install
description: Install bugmatrix from the checkout.

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v7
      with:
        python-version: "3.12"
    - shell: bash
      run: python -m pip install --quiet --editable .
    # Ubuntu keeps users from making the namespace that cuts a case off from the network.
    - if: runner.environment == 'github-hosted'
      shell: bash
      run: sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
