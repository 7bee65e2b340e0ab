"""Trackers, chat services and a pager on loopback. They keep the real limits and habits."""

from harness.stand_ins.base import Channel, Tracker
from harness.stand_ins.chat import Discord, Slack, SlackBot, Teams
from harness.stand_ins.github import GitHub, GitHubApp
from harness.stand_ins.gitlab import GitLab
from harness.stand_ins.jira import JiraCloud, JiraDataCenter
from harness.stand_ins.pagerduty import PagerDuty

__all__ = [
    "Channel",
    "Discord",
    "GitHub",
    "GitHubApp",
    "GitLab",
    "JiraCloud",
    "JiraDataCenter",
    "PagerDuty",
    "Slack",
    "SlackBot",
    "Teams",
    "Tracker",
]
