# shellcheck shell=bash
# Set-up shared by the scripts. Source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# Programs that must not be installed system-wide, and downloads.
export GCMETER_TOOLS=${GCMETER_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/gcmeter}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    echo "This needs root, and sudo is not installed. As root, run: $*" >&2
    return 1
  fi
}

update_package_lists() {
  [[ -n ${package_lists_updated:-} ]] || as_root apt-get update -qq
  package_lists_updated=1
}

# ensure_packages PREFIX...: installs what is missing of the lists scripts/packages/PREFIX*.txt.
ensure_packages() {
  local prefix package missing=()
  for prefix in "$@"; do
    while read -r package; do
      [[ $(dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] || missing+=("$package")
    done < <(sed -e 's/[[:space:]]*#.*//' -e '/^$/d' "$root/scripts/packages/$prefix"*.txt)
  done
  ((${#missing[@]})) || return 0
  echo "Installing: ${missing[*]}" >&2
  update_package_lists
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# ensure_unpacked PACKAGE: puts a Debian package's files under $GCMETER_TOOLS/PACKAGE. Installing it would start a service.
ensure_unpacked() {
  [[ -d $GCMETER_TOOLS/$1 ]] && return
  mkdir -p "$GCMETER_TOOLS"
  local work
  work=$(mktemp -d "$GCMETER_TOOLS/unpacking.XXXXXX")
  chmod 755 "$work"
  (cd "$work" && { apt-get download -qq "$1" 2>/dev/null || { update_package_lists && apt-get download -qq "$1"; }; })
  dpkg-deb -x "$work"/*.deb "$work/files"
  mv -T "$work/files" "$GCMETER_TOOLS/$1"
  rm -r "$work"
}

# ensure_conda NAME SPEC: a conda-forge package under $GCMETER_TOOLS/NAME. For CI and benchmarks; needs micromamba.
ensure_conda() {
  [[ -e $GCMETER_TOOLS/$1/.complete ]] && return
  command -v micromamba >/dev/null || { echo "micromamba is needed to install $2 from conda-forge" >&2 && return 1; }
  rm -rf "${GCMETER_TOOLS:?}/$1"
  micromamba create -y -q -p "$GCMETER_TOOLS/$1" -c conda-forge "$2" >&2
  touch "$GCMETER_TOOLS/$1/.complete"
}

# build PRESET [TARGET...]: into build/PRESET.
build() {
  local preset=$1
  shift
  (cd "$root" && cmake --preset "$preset" --log-level=WARNING >/dev/null &&
    cmake --build --preset "$preset" --parallel "$(nproc)" ${1:+--target "$@"}) >&2
}
