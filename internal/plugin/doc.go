// Package plugin reads, installs and trusts the plugins of Claude Code and ZCode.
//
// A plugin may be a stranger's. Nothing here runs its code, and no path or link in it leads out of its
// folder. What runs is a copy in the state folder, named for the digest of its files. So trust is given
// to a digest, and a run that records one keeps that version through any update.
//
// # Copies
//
// Because a plugin runs from a copy, no agent can change a hook under a run.
// A plugin that is not installed is copied when a run
// starts, without its scripts, so that an edit to one neither takes the trust away nor outdates work.
//
// A script that lies in a plugin's folder finds that plugin's parts by the nearest manifest, and may leave the
// plugin's name out of theirs. A link that leads out of a plugin is left out. A plugin that breaks after it was
// installed drops only itself.
package plugin
