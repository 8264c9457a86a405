#!/usr/bin/env bash
# Runs test_NAME.py, in a Python environment that it keeps in the build folder.
#   run.sh BUILD NAME [PYTEST OPTION ...]      Exits with 77, for "skipped", if pip cannot install it.
# The name NAME_vtk_VERSION runs those tests of NAME that read frames, with that version of VTK.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd)
name=$2
shift 2
environment=$build/readers
if ! cmp -s "$here/requirements.txt" "$environment/installed.txt"; then
  if ! { python3 -m venv "$environment" && "$environment/bin/pip" install --quiet -r "$here/requirements.txt"; }; then
    echo "Skipped: could not install $(xargs <"$here/requirements.txt")."
    # Where nobody reads the list of skipped tests, a skip would pass unseen.
    [[ -n ${MILLRACE_NO_SKIPPED_READERS:-} ]] && exit 1
    exit 77
  fi
  cp "$here/requirements.txt" "$environment/installed.txt"
fi
if [[ $name == *_vtk_* ]]; then
  version=${name#*_vtk_}
  name=${name%_vtk_*}
  export PYTHONPATH=$environment/vtk-$version
  set -- -k 'frames_of_vti or picks_cells or slice' "$@"
  if [[ ! -d $PYTHONPATH ]] && ! "$environment/bin/pip" install --quiet --no-deps --target "$PYTHONPATH" "vtk==$version"; then
    echo "Skipped: could not install VTK $version for this Python."
    [[ -n ${MILLRACE_NO_SKIPPED_READERS:-} ]] && exit 1
    exit 77
  fi
fi
export PYTHONDONTWRITEBYTECODE=1
MILLRACE_COMMAND=$build/bin/millrace exec "$environment/bin/pytest" -q -rs -p no:cacheprovider "$here/test_$name.py" "$@"
