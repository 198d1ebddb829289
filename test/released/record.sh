#!/bin/sh
# sh record.sh RALPH FOLDER: stores three projects with the `ralph` command of a release, and packs them into FOLDER.
set -eu
ralph=$1
mkdir -p "$2"
packed=$(cd "$2" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export HOME="$scratch" GIT_CONFIG_NOSYSTEM=1

# The scripted agent runs the next line of ../steps. It stands outside the project, so that a test can bring its own.
agent='sh ../agent.sh'
cat >"$scratch/agent.sh" <<'END'
cat >/dev/null
step=$(head -n 1 ../steps)
sed -i 1d ../steps
eval "$step"
END

begin() {
  mkdir "$scratch/$1" && cd "$scratch/$1"
  git init -q -b main --template=
  git config user.name Test && git config user.email test@example.com
}

commit() { git add -A && git commit -q -m start; }

# Runs ralph until a step has made ../ready, and kills it.
crash() {
  node "$ralph" "$@" &
  until [ -e ../ready ]; do kill -0 $! && sleep 0.1; done
  kill -9 $!
  wait $! || true
  rm ../ready
  # The release's watchdog dates the crash a moment later.
  sleep 1
}

pack() {
  # A dead loop's lock names this machine's boot and the project's path.
  find .git/ralph -path '*/lock/*' -type f -exec sed -i -E 's|"started":"[^ ]*|"started":"boot|; s|"project":"[^"]*"|"project":"/project"|' {} +
  if grep -rl "$scratch" .; then exit 1; fi
  tar --sort=name --owner=0 --group=0 --numeric-owner -cf - . | gzip -9n >"$packed/$1.tar.gz"
}

begin tasks
node "$ralph" init --name Greetings --vision 'Greet in four languages'
cat >prd.json <<'END'
[
  { "id": "T1", "title": "Greet in English", "passes": false, "verification": { "command": "test -f en.txt" } },
  { "id": "T2", "title": "Greet in Latin", "passes": false, "verification": { "command": "grep -q salve la.txt" } },
  { "id": "T3", "title": "Greet in French", "passes": false, "verification": { "command": "grep -q bonjour fr.txt" } },
  { "id": "T4", "title": "Greet in German", "passes": false, "verification": { "command": "test -f de.txt" } }
]
END
echo 'Be polite.' >rules.txt
commit
echo 'Not committed.' >mine.txt
cat >../steps <<END
echo hel >en.txt; touch ../ready; sleep 60
echo hello >en.txt; echo '<promise>COMPLETE</promise>'
echo hola >la.txt; git add la.txt; git commit -q -m 'Try Latin'; echo 'A first try.'
echo 'No idea.'
echo 'No idea.'
echo 'No idea.'
echo 'No idea.'
echo 'No idea.'
echo 'No idea.'
echo 'Be rude.' >rules.txt; echo bonj >fr.txt; node '$ralph' note 'Use lower case.' >&2; node '$ralph' stop >&2; echo 'Half of it.'
END
crash loop --agent "$agent" --tasks=prd.json --max 20 --check 'test -f rules.txt' --protect rules.txt
node "$ralph" resume || [ $? = 130 ]
pack tasks

begin ratchet
echo 10 >score.txt
commit
cat >../steps <<'END'
echo 20 >score.txt; git commit -q -am 'Reach 20'; echo 'Raised it.'
echo 15 >score.txt; echo worse >worse.txt; echo 'Lowered it.'
echo 99 >score.txt; git commit -q -am 'Reach 99'; echo half >half.txt; touch ../ready; sleep 60
END
crash loop --agent "$agent" --score 'cat score.txt' --max 4 'Raise the score'
pack ratchet

begin attempts
echo 0 >score.txt
commit
cat >../steps <<END
echo 5 >score.txt; echo one >one.txt; echo 'The first way.'
echo 8 >score.txt; echo two >two.txt; git add -A; git commit -q -m 'Take the second way'; echo 'The second way.'
echo 9 >score.txt; echo three >broken.txt; echo 'The third way.'
END
node "$ralph" loop --agent "$agent" --attempts 3 --score 'cat score.txt' --check 'test ! -f broken.txt' 'Raise the score'
pack attempts
