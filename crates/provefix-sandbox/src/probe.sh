# Tries the sandbox's walls on things that the probe made itself, and prints what it saw as `name=value`.
visible=$1 hidden=$2 port=$3 home=$4

echo "visible=$(cat "$visible/marker")"
echo "hidden=$(cat "$hidden/marker")"
for folder in "$visible" "$hidden"; do
    (echo changed >"$folder/marker")
    (echo created >"$folder/created")
done
echo "home=$(stat -L -c %d:%i "$home")"

bash -c 'echo >"/dev/tcp/127.0.0.1/$0"' "$port"
echo "sockets=$(wc -l </proc/net/tcp)"
echo "interfaces=$(sed -n 's/:.*//p' /proc/net/dev | tr -s ' \n' ' ')"

sed -n 's/:[[:space:]]*/=/p' /proc/self/status
echo "environment=$(sed -z 's/=.*//' /proc/$$/environ | tr '\0' ' ')"
echo "processes=$(readlink /proc/self/ns/pid)"
