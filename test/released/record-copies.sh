#!/bin/sh
# sh record-copies.sh RALPH FOLDER: stores projects with their worktrees, and a crash under the original tests.
set -eu
ralph=$1
mkdir -p "$2"
packed=$(cd "$2" && pwd)
scratch=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$scratch"' EXIT
export HOME="$scratch" GIT_CONFIG_NOSYSTEM=1

# The scripted agent runs ~/T1 for task T1, and ~/job with no list. It stands in the home, so that a test can bring its own.
agent='sh ~/agent.sh'
cat >~/agent.sh <<'END'
task=$(grep -A 2 '^## Your task' | grep -o 'T[0-9]' || echo job)
. ~/"$task"
END
claim="echo '<promise>COMPLETE</promise>'"

begin() {
  root=$scratch/$1
  export XDG_DATA_HOME="$root/data"
  mkdir -p "$root/project" "$root/data" && cd "$root/project"
  git init -q -b main --template=
  git config user.name Test && git config user.email test@example.com
  printf '.env\nresults/\n' >.gitignore
  echo 'TOKEN=private-token' >.env
}

commit() { git add -A && git commit -q -m start; }

greetings() {
  cat >prd.json <<'END'
[
  { "id": "T1", "title": "Greet in English", "passes": false, "verification": { "command": "grep -q hello en.txt" } },
  { "id": "T2", "title": "Greet in Latin", "passes": false, "verification": { "command": "grep -q salve la.txt" } },
  { "id": "T3", "title": "Greet in French", "passes": false, "verification": { "command": "grep -q bonjour fr.txt" } }
]
END
}

# Runs ralph until the command $1 passes, and kills the process that holds the loop's lock.
crash() {
  ready=$1
  shift
  node "$ralph" "$@" &
  until eval "$ready"; do kill -0 $! && sleep 0.1; done
  kill -9 $(find .git -path '*/ralph/lock/*' -type f -exec sed -E 's/.*"pid":([0-9]+).*/\1/' {} +)
  wait $! || true
  # The release's watchdog dates the crash a moment later.
  sleep 1
  rm -f ~/ready-*
}

pack() {
  cd "$root"
  # A dead loop's lock names this machine's boot.
  find . -path '*lock/*' -type f -exec sed -i -E 's|"started":"[^ ]*|"started":"boot|' {} +
  grep -rlI "$root" . | xargs -r sed -i "s|$root|/stored-root|g"
  for link in $(find . -lname "$root/*"); do ln -sfn "$(readlink "$link" | sed "s|$root|/stored-root|")" "$link"; done
  if grep -rl -e "$scratch" -e "$(dirname "$ralph")" .; then exit 1; fi
  if git -C project cat-file --batch --batch-all-objects | grep -aq "$scratch"; then exit 1; fi
  tar --sort=name --owner=0 --group=0 --numeric-owner -cf - . | gzip -9n >"$packed/$(basename "$root").tar.gz"
}

begin background
echo 'Be polite.' >rules.txt
commit
echo 'A private edit.' >>rules.txt
echo 'A private note.' >mine.txt
greetings
echo "echo hello >en.txt; mkdir results; echo measured >results/night.csv; $claim" >~/T1
echo "echo sal >la.txt; echo 'Classical or church Latin?'; echo '<promise>BLOCKED</promise>'" >~/T2
echo "echo bonjour >fr.txt; $claim" >~/T3
node "$ralph" loop --agent "$agent" --background --tasks=prd.json --check 'test -f rules.txt'
node "$ralph" log --follow || true
while [ -n "$(find .git -path '*lock/*')" ]; do sleep 0.1; done
pack

workers() {
  begin "$1"
  shift
  echo 'Be polite.' >rules.txt
  greetings
  commit
  echo 'A private note.' >mine.txt
  echo "echo hello >en.txt; $claim" >~/T1
  echo 'echo sal >la.txt; mkdir results; echo measured >results/night.csv; touch ~/ready-2; sleep 60' >~/T2
  echo "echo bon >fr.txt; git add fr.txt; git commit -q -m 'Begin French'; touch ~/ready-3; sleep 60" >~/T3
  # There are two workers, so T3 begins only once T1 has landed.
  crash '[ -e ~/ready-2 ] && [ -e ~/ready-3 ]' loop --agent "$agent" --tasks=prd.json --parallel 2 --check 'test -f rules.txt' "$@"
  pack
}
workers workers
workers workers-in-worktree --worktree

swap() {
  begin "$1"
  shift
  mkdir test
  echo wrong >price.txt
  echo 'grep -qx right price.txt' >test/price.sh
  # Only the run on the original tests has the old test beside the new price.
  cat >check.sh <<'END'
if [ -e ~/hold ] && grep -q Right price.txt && grep -q qx test/price.sh; then touch ~/ready-swap; sleep 60; fi
sh test/price.sh
END
  commit
  touch ~/hold
  echo "echo Right >price.txt; echo 'grep -qi right price.txt' >test/price.sh; echo 'Mended it.'; $claim" >~/job
  crash '[ -e ~/ready-swap ]' loop --agent "$agent" --until 'sh check.sh' --max 3 "$@" 'Mend the price'
  pack
}
swap swap
swap swap-in-worktree --worktree
