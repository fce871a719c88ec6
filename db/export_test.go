package db

// Hot lists the queries that steps, waiting runs and the pages of runs need.
var Hot = []string{
	lockRoots, lockRevisions, loadRuns, updateRuns, runState, runStatus, runData, runByStartKey, getRun,
	listVisits, latestVisits, getItem, getPart, closeApprovals, workspacesToRelease,
	lockOldFamilies, deleteRuns, latestOfOrigin, listRunSecrets, deleteRunSecrets,
}
