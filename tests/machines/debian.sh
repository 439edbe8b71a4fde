# shellcheck shell=bash disable=SC2034
# Takes packages from any Debian release, through this machine's mirror, without installing them.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/xtr-machines
project=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
PATH=$PATH:/usr/sbin:/sbin

mirror() {
	[[ ! ${DEBIAN_MIRROR-} ]] || { echo "$DEBIAN_MIRROR" && return; }
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p | grep . ||
		{ echo "apt knows no Debian mirror: run 'apt-get update', or set DEBIAN_MIRROR." >&2 && return 1; }
}

# cached FILE COMMAND...: unless FILE exists, runs COMMAND to make it, in an emptied folder.
# The command makes FILE last, so what an interrupted one left is never used.
cached() (
	folder=$(dirname "$1")
	mkdir -p "$cache"
	exec 9>"$folder.lock"
	flock 9
	[[ ! -e $1 ]] || exit 0
	rm -rf --one-file-system "$folder"
	mkdir "$folder"
	"${@:2}" >&2
)

# unpack RELEASE ARCH FOLDER PACKAGE...: those packages and all that they depend on.
unpack() (
	state=$cache/apt-$1-$2
	mkdir -p "$state"/{lists,archives}/partial
	exec 8>"$state.lock"
	flock 8
	uri=$(mirror)
	echo "deb [signed-by=$keyring] $uri $1 main" >"$state/sources.list"
	: >"$state/status"
	apt=(apt-get -qq -oAcquire::Retries=3 -oAPT::Sandbox::User="$(id -un)"
		-oAPT::Architecture="$2" -oAPT::Architectures="$2" -oDir::Cache="$state"
		-oDir::Etc::SourceList="$state/sources.list" -oDir::Etc::SourceParts=/dev/null
		-oDir::State::Lists="$state/lists" -oDir::State::status="$state/status")
	rm -f "$state"/archives/*.deb
	"${apt[@]}" update
	"${apt[@]}" install -y --download-only --no-install-recommends "${@:4}" >/dev/null
	for folder in bin sbin lib; do
		mkdir -p "$3/usr/$folder"
		ln -sfn "usr/$folder" "$3/$folder"
	done
	for package in "$state"/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$3"
		rm "$package"
	done
)
